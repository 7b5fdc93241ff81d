import * as fs from "fs";

export interface ExportQuery {
  year: string;
  report: string;
  format?: "csv" | "json";
}

/**
 * Returns the text of one of the signed-in account's exports, which are kept as
 * ROOT/ACCOUNT/YEAR/REPORT.FORMAT. The default format is "csv". Customers name their own reports,
 * as in "Sales Q1 (v2.1)".
 *
 * The route calls it as `readExport(root, session.account, req.query as ExportQuery)`, in Express.
 * Throws if there is no such export.
 */
export function readExport(root: string, account: string, query: ExportQuery): string {
}
