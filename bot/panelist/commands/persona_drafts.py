"""Working on a persona before it is saved: writing, drafting or importing it, its files, and trying it out.

A button's argument is a draft's key or a saved persona's id. Every step checks again who is asking. A press
that opens a form only reads the archive; files and models are for its submission, which a notice answers.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from panelist.archive.record import credit, gist
from panelist.commands.command import Command, Context
from panelist.commands.forms import with_error
from panelist.commands.persona_editors import emoji_form, offered_tools, require_editor
from panelist.commands.persona_forms import CHOICES, persona_form, read_persona_form
from panelist.commands.persona_notices import buttons, shown_draft, shown_for_editing
from panelist.errors import PanelistError, UsageError
from panelist.events import Answers, Invoked
from panelist.files.names import slug
from panelist.limits import FILES
from panelist.models import Request, count_tokens
from panelist.models.replies import finish_sentence, own_words
from panelist.personas import exchange
from panelist.personas.bundle import Bundle, KnowledgeFile, avatar_of, file_name
from panelist.personas.knowledge import split
from panelist.personas.shelf import DRAFT, DRAFT_DAYS, Conflict, Draft, check_room, digest, version
from panelist.personas.toml_files import is_emoji
from panelist.sessions.paid_calls import paid_call
from panelist.sessions.prompts import Style, identity, system_message
from panelist.sessions.uploads import check_uploads, read_uploads
from panelist.turns import plain
from panelist.views import Attach, Button, Choice, Field, Form, Notice, Reply, Text

_TYPED_CHARACTERS = 2_000
_ANSWER_TOKENS = 400
_PICTURE = "picture"


async def _subject(context: Context, event: Invoked) -> Draft:
    """The draft that the button names or, for a saved persona, a draft of it that is not kept yet."""
    require_editor(context, event)
    shelf, key = context.roster.shelf, event.argument
    if key.startswith(DRAFT):
        if draft := await shelf.draft(event, key, context.clock.now()):
            return draft
        raise UsageError(f"That draft is not yours, or was saved, discarded or left for {DRAFT_DAYS} days.")
    if bundle := await shelf.bundle(event.place, key):
        return Draft(_new_key(event), bundle, await asyncio.to_thread(version, bundle))
    raise UsageError(f'"{gist(key)}" has been removed, or was not made here.')


def _new_key(event: Invoked) -> str:
    """The same for a submission that arrives twice."""
    return DRAFT + digest([event.person.id, event.id])


async def _check_room(context: Context, event: Invoked) -> None:
    """Before a form is filled in, or a call is paid for."""
    require_editor(context, event)
    check_room((await context.roster.shelf.drafts(event, context.clock.now())).keys() - {_new_key(event)})


async def _kept(context: Context, event: Invoked, draft: Draft, left_out: Sequence[str] = ()) -> Notice:
    await context.roster.shelf.keep_draft(event, draft, context.clock.now())
    return shown_draft(draft, left_out)


async def _through(form: Form, event: Invoked, submit: Callable[[Answers], Awaitable[Notice]]) -> Reply:
    """The form, or the reply to its submission. After a failure it comes back with what was typed."""
    if not event.answers:
        return form
    try:
        return await submit(event.answers)
    except PanelistError as error:
        return with_error(form, event.answers, UsageError(str(error), getattr(error, "field", "")))


def _typed(answers: Answers, field: str, advice: str) -> str:
    if not (text := plain(answers.texts.get(field, ""))):
        raise UsageError(advice, field)
    if len(text) > _TYPED_CHARACTERS:
        raise UsageError(f"That is {len(text):,} characters; the limit is {_TYPED_CHARACTERS:,}.", field)
    return text


async def _show(context: Context, event: Invoked) -> Reply:
    return shown_draft(await _own_draft(context, event))


async def _own_draft(context: Context, event: Invoked) -> Draft:
    return await _subject(context, replace(event, argument=DRAFT + event.argument.removeprefix(DRAFT)))


async def _words(context: Context, event: Invoked) -> Reply:
    if not event.argument and not event.answers:
        await _check_room(context, event)
    require_editor(context, event)
    draft = None
    if event.argument:
        try:
            draft = await _own_draft(context, event)
        except UsageError:
            if not event.answers:  # If it went while the form was open, what was typed is a new draft.
                raise
    before, tools = draft.bundle.words if draft else None, offered_tools(context, event)

    async def submit(answers: Answers) -> Notice:
        words = read_persona_form(answers, before, tools, emoji_form(context, event))
        now = draft or Draft(_new_key(event), Bundle(words))
        if not now.base and words.name != now.bundle.words.name:
            words = replace(words, id=slug(words.name))
        return await _kept(context, event, replace(now, bundle=replace(now.bundle, words=words)))

    form = replace(
        persona_form(before, tools), command="persona-words", argument=event.argument, submit="Next"
    )
    return await _through(form, event, submit)


async def _describe(context: Context, event: Invoked) -> Reply:
    from panelist.personas.drafter import draft_request, read_draft

    require_editor(context, event)
    if not event.answers:
        await _check_room(context, event)

    async def submit(answers: Answers) -> Notice:
        description = _typed(answers, "description", "Describe them, in a sentence or two.")
        if repeat := await context.roster.shelf.draft(event, _new_key(event), context.clock.now()):
            return shown_draft(repeat)
        await _check_room(context, event)
        request = draft_request(description, context.config.default)
        done = await paid_call(context.models, context.budget, event, request)
        try:
            persona = read_draft(done.text, description)
        except ValueError:
            raise UsageError("The model gave no usable persona. Send it again, or reword it.") from None
        key = (await context.roster.catalogue(event.place)).free_id(persona.id)
        return await _kept(context, event, Draft(_new_key(event), Bundle(replace(persona, id=key))))

    field = Text("description", "Who are they?", hint="A night nurse who distrusts new software", long=True)
    return await _through(Form("Draft a persona", "persona-draft", "", (field,), "Draft"), event, submit)


async def _import(context: Context, event: Invoked) -> Reply:
    await _check_room(context, event)

    async def submit(answers: Answers) -> Notice:
        if len(answers.uploads) != 1:
            raise UsageError("Attach one file: a character card (JSON, PNG or CHARX) or a TOML file.")
        check_uploads(answers.uploads)
        [upload] = answers.uploads
        data = await upload.read()
        bundle, left_out = await exchange.imported(context.readers, upload.name, data, event.person.id)
        words, offered = bundle.words, offered_tools(context, event)
        if refused := [name for name in words.tools if name not in offered]:
            left_out.insert(0, f"tools ({gist(', '.join(refused))}): not offered here")
        if words.emoji and not is_emoji(words.emoji, emoji_form(context, event)):
            left_out.insert(0, "emoji: it belongs to another chat service")
            words = replace(words, emoji="")
        words = replace(words, tools=tuple(name for name in offered if name in words.tools))
        return await _kept(context, event, Draft(_new_key(event), replace(bundle, words=words)), left_out)

    field = Attach("file", "A character card or a TOML file")
    return await _through(Form("Import a persona", "persona-import", "", (field,), "Import"), event, submit)


async def _files(context: Context, event: Invoked) -> Reply:
    bundle = (await _subject(context, event)).bundle
    if not event.argument.startswith(DRAFT):
        await _check_room(context, event)
    fields: list[Field] = [Attach("file", "Add knowledge files, or a picture", FILES)]
    options = [(digest(file.name), file.name) for file in bundle.files]
    if options := options + [(_PICTURE, "The picture")] * bool(bundle.avatar):
        fields.append(Choice("remove", "Remove", tuple(options), most=len(options), required=False))

    async def submit(answers: Answers) -> Notice:
        removed = answers.choices.get("remove", ())
        if not (answers.uploads or removed):
            raise UsageError("Attach a file, or choose one to remove." if options else "Attach a file.")
        added, avatar = await _read(context, event, answers)
        # Reading takes a while, and it may have been edited meanwhile.
        draft = await _subject(context, event)
        files = {file.name: file for file in draft.bundle.files if digest(file.name) not in removed} | added
        avatar = avatar or ("" if _PICTURE in removed else draft.bundle.avatar)
        changed = Bundle(draft.bundle.words, tuple(files.values()), avatar).checked()
        return await _kept(context, event, replace(draft, bundle=changed))

    form = Form("Picture and files", "persona-files", event.argument, tuple(fields), "Next")
    return await _through(form, event, submit)


async def _read(context: Context, event: Invoked, answers: Answers) -> tuple[dict[str, KnowledgeFile], str]:
    """The knowledge among the uploads, by name, and the picture."""
    documents = await read_uploads(context.readers, event.person, answers.uploads)
    files: dict[str, KnowledgeFile] = {}
    avatar = ""
    for upload, document in zip(answers.uploads, documents, strict=True):
        name = file_name(upload.name)
        if document.picture and avatar:
            raise UsageError("A persona has one picture, and knowledge must be text.", "file")
        if name in files:
            raise UsageError(f"Two of those files are called {name}. Rename one.", "file")
        if document.picture:
            avatar = await asyncio.to_thread(avatar_of, name, document.picture.data)
        else:
            files[name] = KnowledgeFile(name, tuple(await asyncio.to_thread(split, document.text)))
    return files, avatar


async def _try(context: Context, event: Invoked) -> Reply:
    persona = (await _subject(context, event)).bundle.persona

    async def submit(answers: Answers) -> Notice:
        question, choice = _typed(answers, "question", "Ask them something."), context.config.default
        profile = await context.models.profile(choice)
        room = max(profile.context - _ANSWER_TOKENS - count_tokens(question), 0)
        who = await asyncio.to_thread(identity, persona, question, Style.of(small=profile.small), room // 6)
        prompt = f"Topic: {question}\n\n{who}\n\nAnswer the topic, as yourself, in a few sentences."
        request = Request(system_message(""), prompt, _ANSWER_TOKENS, choice, persona.temperature)
        done = await paid_call(context.models, context.budget, event, request)
        if not (answer := own_words(done.text, persona.name, ())):
            raise UsageError("The model gave no answer. Send it again.")
        answer = finish_sentence(answer) if done.cut_short else answer
        text = f"> {gist(question, 200)}\n\n**{credit([persona.name])}**\n{answer}\n\nOnly you can see this."
        return Notice(text, buttons(event.argument))

    field = Text("question", "Ask them something", long=True)
    return await _through(
        Form(f"Try {persona.name}", "persona-try", event.argument, (field,), "Ask"), event, submit
    )


async def _export(context: Context, event: Invoked) -> Reply:
    file = await asyncio.to_thread(exchange.exported, (await _subject(context, event)).bundle)
    return Notice("This holds its picture and knowledge too. **Import** takes it.", files=(file,))


async def _keep(context: Context, event: Invoked) -> Reply:
    draft = await _own_draft(context, event)
    key, own = draft.bundle.words.id, await context.roster.own(event.place)
    rename = Button("Edit", "persona-words", draft.key, opens_form=True)
    if key not in own.personas and (await context.roster.catalogue(event.place)).is_taken(key):
        return Notice(f'The name "{key}" is taken. Give the draft another.', (rename,), error=True)
    try:
        await context.roster.shelf.publish(
            event.place, draft, CHOICES, over=event.command == "persona-replace"
        )
    except Conflict as conflict:
        over = Button("Replace it", "persona-replace", draft.key, "danger")
        return Notice(f"{conflict} Replace it with your draft?", (over, rename))
    return shown_for_editing(draft.bundle, "Saved. ")


async def _discard(context: Context, event: Invoked) -> Reply:
    await context.roster.shelf.discard(event.place, await _own_draft(context, event))
    return Notice("The draft is discarded.")


COMMANDS = (
    Command("persona-words", _words, opens_form=True),
    Command("persona-draft", _describe, opens_form=True),
    Command("persona-import", _import, opens_form=True),
    Command("persona-files", _files, opens_form=True),
    Command("persona-try", _try, opens_form=True),
    Command("persona-show", _show),
    Command("persona-export", _export),
    Command("persona-keep", _keep),
    Command("persona-replace", _keep),
    Command("persona-discard", _discard),
)
