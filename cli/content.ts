/** What tools, prompts and resources give: as text for a terminal, and as files. */
import { writeFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import type * as mcp from "../generated/newest/types.js";
import { printable } from "../runtime/util/text.js";
import { count, oneLine, tell } from "./terminal.js";

const sizeOf = (base64: string) => count(Buffer.byteLength(base64, "base64"), "byte");

export function blockInWords(block: mcp.ContentBlock): string {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `[link ${block.uri}]`;
  if (block.type !== "resource") return `[${block.type} ${block.mimeType}, ${sizeOf(block.data)}]`;
  const { resource } = block;
  return "text" in resource
    ? `[resource ${resource.uri}]\n${resource.text}`
    : `[resource ${resource.uri}, ${sizeOf(resource.blob)}]`;
}

/** Each text on lines of its own. */
export const asLines = (texts: string[]): string =>
  printable(texts.map((text) => text.replaceAll("\r\n", "\n").replace(/\n?$/, "\n")).join(""));

/** The media types whose usual extension is not their subtype. */
const EXTENSIONS = new Map([
  ["text/plain", "txt"],
  ["text/markdown", "md"],
  ["text/javascript", "js"],
  ["audio/mpeg", "mp3"],
  ["image/jpeg", "jpg"],
  ["application/gzip", "gz"],
]);

function extensionOf(mimeType = ""): string | undefined {
  const type = mimeType.replace(/\s*;.*/s, "").toLowerCase();
  return EXTENSIONS.get(type) ?? /^\w+\/(?:x-)?([a-z\d]{1,5})(?:\+\w+)?$/.exec(type)?.[1];
}

/** The name that a block suggests for its file, and the file's content. Plain text and links have none. */
function fileOf(block: mcp.ContentBlock): [name: string, content: string | Buffer] | undefined {
  if (block.type === "text" || block.type === "resource_link") return undefined;
  if (block.type !== "resource") {
    return [`${block.type}.${extensionOf(block.mimeType) ?? "bin"}`, Buffer.from(block.data, "base64")];
  }
  const { resource } = block;
  const last =
    resource.uri
      .replace(/[?#].*/s, "")
      .split("/")
      .findLast(Boolean) ?? "";
  const name = percentDecoded(last)
    .slice(-50)
    .replace(/[^\p{L}\p{N}.-]/gu, "_");
  const extension = extensionOf(resource.mimeType) ?? ("text" in resource ? "txt" : "bin");
  return [
    extname(name).length > 1 ? name : `${name}.${extension}`,
    "text" in resource ? resource.text : Buffer.from(resource.blob, "base64"),
  ];
}

/**
 * Writes images, audio and resources into a folder. A file's name starts with the next free number, so a server can
 * neither replace a file nor plant one that programs look for by name.
 */
export async function saveBlocks(blocks: mcp.ContentBlock[], folder: string): Promise<void> {
  let number = 0;
  for (const [name, content] of blocks.map(fileOf).filter((file) => file !== undefined)) {
    for (;;) {
      const path = join(folder, `${++number}-${name}`);
      try {
        await writeFile(path, content, { flag: "wx" });
        tell(`Saved ${oneLine(path)}\n`);
        break;
      } catch (error) {
        if (Object(error).code !== "EEXIST") throw error;
      }
    }
  }
  if (number === 0) tell("Saved nothing: the result has no image, audio or resource.\n");
}
