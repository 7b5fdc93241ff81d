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

export function patchWorkspace(workspace: Workspace, patch: WorkspacePatch): Workspace {
  return {
    ...workspace,
    ...patch,
    branding: { ...workspace.branding, ...patch.branding },
    billing: { ...workspace.billing, ...patch.billing },
  };
}
