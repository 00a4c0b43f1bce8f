"""One peer does the benchmark's work: run.py PEER MODEL_URL MODEL RUNS ROUNDS TASK.

Runs in the peers' own environment, in the folder with the notes. Writes the CPU seconds of each
round to seconds.json. Imports, set-up and one run to warm up are not counted.
"""

import asyncio
import contextlib
import json
import logging
import os
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ.update(
    OPENAI_API_KEY="unused",
    LANGSMITH_TRACING="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_TRACKING="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
    CREWAI_TESTING="true",
    OTEL_SDK_DISABLED="true",
)
PEER, URL, MODEL, RUNS, ROUNDS, TASK = sys.argv[1:]
PROMPT = "You are a careful reader."
logging.disable(logging.WARNING)


def read_file(filename: str) -> str:
    """Read a text file from the workspace."""
    return Path(filename).read_text()


async def read_at_once(filename: str) -> str:
    """Read a text file from the workspace."""
    return read_file(filename)


read_at_once.__name__ = read_file.__name__  # for the async peers, which would use a thread


@contextlib.asynccontextmanager
async def langgraph():
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
    from langgraph.prebuilt import create_react_agent

    model = ChatOpenAI(model=MODEL, base_url=URL, streaming=True, stream_usage=True)
    async with AsyncSqliteSaver.from_conn_string("checkpoints.db") as saver:
        graph = create_react_agent(model, [read_at_once], prompt=PROMPT, checkpointer=saver)

        async def run():
            config = {"configurable": {"thread_id": str(uuid.uuid4())}, "recursion_limit": 100}
            state = await graph.ainvoke({"messages": [("user", TASK)]}, config)
            return state["messages"][-1].content

        yield run


@contextlib.asynccontextmanager
async def agents():
    from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
    from openai import AsyncOpenAI

    model = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=URL))
    agent = Agent("reader", instructions=PROMPT, model=model, tools=[function_tool(read_at_once)])

    async def run():
        result = Runner.run_streamed(agent, TASK, max_turns=100)
        async for _ in result.stream_events():
            pass
        return result.final_output

    yield run


@contextlib.asynccontextmanager
async def crewai():
    from crewai import LLM, Agent, Crew, Task
    from crewai.tools import tool

    model = LLM(model=MODEL, provider="openai", base_url=URL, stream=True)
    reader = tool("read_file")(read_file)

    def kick_off():
        about = {"role": "Reader", "goal": "Read notes.", "backstory": PROMPT}
        agent = Agent(**about, llm=model, tools=[reader], max_iter=100)
        task = Task(description=TASK, expected_output="A word.", agent=agent)
        return Crew(agents=[agent], tasks=[task]).kickoff().raw

    with ThreadPoolExecutor(int(RUNS)) as threads:
        yield lambda: asyncio.get_running_loop().run_in_executor(threads, kick_off)


async def measure(run):
    began = time.process_time()
    answers = await asyncio.gather(*(run() for _ in range(int(RUNS))))
    assert set(answers) == {"All done."}, set(answers)
    return time.process_time() - began


async def main():
    async with {"langgraph": langgraph, "agents": agents, "crewai": crewai}[PEER]() as run:
        await run()
        seconds = [await measure(run) for _ in range(int(ROUNDS))]
    Path("seconds.json").write_text(json.dumps(seconds))


asyncio.run(main())
