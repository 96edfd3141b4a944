"""The official Python client: tour.py legacy|auto STEPS COMMAND...

STEPS is a JSON list of {"method", "params"}. It prints the version in use, and the answers.
"""

import asyncio
import json
import sys

from mcp import Client, MCPError, StdioServerParameters, types


async def sample(_context, _params):
    content = types.TextContent(type="text", text="ode")
    return types.CreateMessageResult(model="m", role="assistant", content=content)


async def elicit(_context, _params):
    return types.ElicitResult(action="accept", content={"name": "red"})


async def list_roots(_context):
    return types.ListRootsResult(roots=[types.Root(uri="file:///srv")])


async def take(client, method, params):
    calls = {
        "tools/list": client.list_tools,
        "tools/call": client.call_tool,
        "resources/list": client.list_resources,
        "resources/read": client.read_resource,
        "prompts/get": client.get_prompt,
        "completion/complete": client.complete,
    }
    try:
        answer = await calls[method](**params)
    except MCPError as error:
        answer = error.error
    return answer.model_dump(mode="json", by_alias=True, exclude_none=True)


async def main(mode, steps, command, *args):
    async with Client(
        StdioServerParameters(command=command, args=list(args)),
        mode=mode,
        sampling_callback=sample,
        elicitation_callback=elicit,
        list_roots_callback=list_roots,
    ) as client:
        answers = [await take(client, **step) for step in json.loads(steps)]
        print(json.dumps({"version": client.protocol_version, "answers": answers}))


asyncio.run(main(*sys.argv[1:]))
