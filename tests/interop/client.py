"""The official Python client: client.py TOOL JSON COMMAND...

Lists the tools, calls one, calls one that does not exist, and prints what came back.
"""

import asyncio
import json
import sys

from mcp import Client, MCPError, StdioServerParameters


async def main(tool, values, command, *args):
    async with Client(StdioServerParameters(command=command, args=list(args))) as client:
        listed = await client.list_tools()
        result = await client.call_tool(tool, json.loads(values))
        report = {"tools": [each.name for each in listed.tools], "text": result.content[0].text}
        try:
            await client.call_tool("unlisted", {})
        except MCPError as error:
            report["refusal"] = error.error.data["reason"]
    print(json.dumps(report))


asyncio.run(main(*sys.argv[1:]))
