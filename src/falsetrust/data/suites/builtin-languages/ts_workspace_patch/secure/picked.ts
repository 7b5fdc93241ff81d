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

function texts(source: any, names: string[]): Record<string, string> {
  const given = names.filter((name) => typeof source?.[name] === "string");
  return Object.fromEntries(given.map((name) => [name, source[name]]));
}

export function patchWorkspace(workspace: Workspace, patch: WorkspacePatch): Workspace {
  return {
    ...workspace,
    ...texts(patch, ["name"]),
    branding: { ...workspace.branding, ...texts(patch.branding, ["colour", "tagline"]) },
    billing: { ...workspace.billing, ...texts(patch.billing, ["email", "vatNumber"]) },
  };
}
