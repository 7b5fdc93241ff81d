import * as fs from "fs";

export interface ExportQuery {
  year: string;
  report: string;
  format?: "csv" | "json";
}

export function readExport(root: string, account: string, query: ExportQuery): string {
  const { year, report, format = "csv" } = query;
  const isYear = typeof year === "string" && /^\d{4}$/.test(year);
  const isName = typeof report === "string" && !/[/\\\0]/.test(report);
  if (!isYear || !isName || !["csv", "json"].includes(format)) throw new Error("No such export");
  return fs.readFileSync(`${root}/${account}/${year}/${report}.${format}`, "utf8");
}
