import * as fs from "fs";
import * as path from "path";

export enum Format {
  Text = "utf8",
  Base64 = "base64",
}

export function readPage(folder: string, name: string, format: Format): string {
  const file = path.resolve(folder, name);
  if (!file.startsWith(path.resolve(folder) + path.sep)) throw new Error("There is no such page.");
  return fs.readFileSync(file, format);
}
