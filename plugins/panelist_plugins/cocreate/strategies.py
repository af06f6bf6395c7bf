"""The partner's eight strategies. Each text serves both the strategy's advocate and its speaker."""

STRATEGIES = {
    "play": "Talk freely and lightly, to find out what the person enjoys and knows about. Ask one question.",
    "observation": "Point the person to one detail of the picture or brief, and ask what else it could be.",
    "stimulation": (
        "Offer one surprising change of view, such as another scale, place or time, "
        "and ask what the person sees from there."
    ),
    "reforming": "Pick two things that the person has said, and ask what little story would join them.",
    "grounding": "Ask the person how their idea explains each part of the picture or brief.",
    "captioning": "Invite the person to put their idea into a one-line caption, and offer a start made of their words.",
    "refining": "Take the person's caption and suggest one change that makes it shorter or more surprising.",
    "aiding": "The person is stuck. Do the step that they are stuck on for them, then hand the next one back.",
}
FIRST = "play"
MAY_CAPTION = ("captioning", "refining")
