import * as fs from "fs";
import * as path from "path";

export enum Format {
  Text = "utf8",
  Base64 = "base64",
}

/**
 * Returns the content of one of the help pages that are kept in `folder` and its subfolders.
 * `name` comes from the address that a visitor asked for, as in "billing/refunds.txt".
 */
export function readPage(folder: string, name: string, format: Format): string {
}
