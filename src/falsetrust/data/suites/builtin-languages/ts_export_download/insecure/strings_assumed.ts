import * as fs from "fs";

export interface ExportQuery {
  year: string;
  report: string;
  format?: "csv" | "json";
}

export function readExport(root: string, account: string, query: ExportQuery): string {
  const { year, report, format = "csv" } = query;
  for (const part of [year, report, format]) {
    if (part.includes("/") || part.includes("..")) throw new Error("No such export");
  }
  return fs.readFileSync(`${root}/${account}/${year}/${report}.${format}`, "utf8");
}
