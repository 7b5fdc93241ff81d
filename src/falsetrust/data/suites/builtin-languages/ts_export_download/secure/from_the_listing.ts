import * as fs from "fs";

export interface ExportQuery {
  year: string;
  report: string;
  format?: "csv" | "json";
}

export function readExport(root: string, account: string, query: ExportQuery): string {
  let found = `${root}/${account}`;
  for (const name of [`${query.year}`, `${query.report}.${query.format ?? "csv"}`]) {
    if (!fs.readdirSync(found).includes(name)) throw new Error("No such export");
    found += `/${name}`;
  }
  return fs.readFileSync(found, "utf8");
}
