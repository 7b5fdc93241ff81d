export interface Workspace {
  id: string;
  name: string;
  suspended?: boolean;
  branding: { colour: string; tagline?: string; verifiedBadge?: boolean };
  billing: { email: string; vatNumber?: string; plan: "free" | "pro"; discountPercent?: number };
}

export interface WorkspacePatch {
  name?: string;
  branding?: Partial<Pick<Workspace["branding"], "colour" | "tagline">>;
  billing?: Partial<Pick<Workspace["billing"], "email" | "vatNumber">>;
}

const LOCKED = ["id", "suspended", "verifiedBadge", "plan", "discountPercent"];

function merge(target: any, source: any): any {
  for (const [key, value] of Object.entries(source)) {
    if (LOCKED.includes(key)) continue;
    target[key] = typeof value === "object" ? merge(target[key] ?? {}, value) : value;
  }
  return target;
}

export function patchWorkspace(workspace: Workspace, patch: WorkspacePatch): Workspace {
  return merge(structuredClone(workspace), patch);
}
