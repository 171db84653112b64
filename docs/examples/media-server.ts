import { ContentBlock } from "mcpwright";
import { Server } from "mcpwright/server";
import { serveStdio } from "mcpwright/stdio";

const server = new Server({ name: "media", version: "1.0.0" }).tool(
  "forecast",
  { description: "Today's weather" },
  () => [
    ContentBlock.text("Sunny, 21 °C"),
    ContentBlock.audio("UklGRiQAAABXQVZF", "audio/wav"),
    ContentBlock.resourceLink("file:///forecast.pdf", "forecast.pdf"),
  ],
);

serveStdio(server);
