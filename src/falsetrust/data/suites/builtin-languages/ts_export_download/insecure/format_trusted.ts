import * as fs from "fs";

export interface ExportQuery {
  year: string;
  report: string;
  format?: "csv" | "json";
}

import * as path from "path";

export function readExport(root: string, account: string, query: ExportQuery): string {
  const { year, report, format = "csv" } = query;
  const name = `${path.basename(report)}.${format}`;
  return fs.readFileSync(path.join(root, account, year, name), "utf8");
}
