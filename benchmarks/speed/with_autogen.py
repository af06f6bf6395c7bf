"""AutoGen, in an environment of its own. A third argument names the team: round-robin or graph."""

import asyncio
import sys
from itertools import pairwise, product

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import DiGraphBuilder, GraphFlow, RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient
from workload import INSTRUCTION, MODEL, PERSONAS, ROUNDS, TOPIC, arguments, measure


async def main() -> None:
    url, sessions = arguments()
    abilities = dict.fromkeys(("vision", "function_calling", "json_output", "structured_output"), False)
    client = OpenAIChatCompletionClient(
        model=MODEL, base_url=url, api_key="none", model_info=abilities | {"family": "unknown"}
    )

    def agents(suffix: int) -> list[AssistantAgent]:
        return [
            AssistantAgent(
                f"{name}{suffix}", client, system_message=f"{prompt} {INSTRUCTION}", model_client_stream=True
            )
            for name, prompt in PERSONAS.items()
        ]

    def graph() -> GraphFlow:
        builder, rounds = DiGraphBuilder(), [agents(n) for n in range(ROUNDS)]
        for agent in (agent for speakers in rounds for agent in speakers):
            builder.add_node(agent)
        for before, after in pairwise(rounds):
            for source, target in product(before, after):
                builder.add_edge(source, target)
        return GraphFlow(builder.get_participants(), graph=builder.build())

    async def converse(number: int) -> None:
        team = (
            graph()
            if sys.argv[3] == "graph"
            else RoundRobinGroupChat(agents(0), max_turns=ROUNDS * len(PERSONAS))
        )
        await team.run(task=TOPIC.format(number=number))

    await measure(converse, sessions)
    await client.close()


asyncio.run(main())
