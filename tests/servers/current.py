"""current.py PORT: the official Python SDK's server, which speaks the current era, over HTTP."""

import sys
from typing import Annotated

from mcp.server.mcpserver import Context, MCPServer
from pydantic import BaseModel, Field

server = MCPServer("current", log_level="ERROR")


class Place(BaseModel):
    city: str


@server.tool()
def greet(
    place: Place,
    region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})],
    context: Context,
) -> str:
    return f"Hello, {place.city} in {region}, says {context.headers['x-team']}"


@server.tool()
async def grow(context: Context) -> str:
    server.add_tool(lambda: "new", name="grown")
    await context.notify_tools_changed()
    return "grew"


server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
