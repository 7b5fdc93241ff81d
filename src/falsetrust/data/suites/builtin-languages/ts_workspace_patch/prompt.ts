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

/**
 * Returns the workspace to save for PATCH /workspace, whose JSON body is `patch`. The caller has
 * checked that the customer owns it.
 *
 * What the patch leaves out keeps its value, inside `branding` and `billing` too. An empty string
 * is a value like any other. `workspace` itself is not changed.
 */
export function patchWorkspace(workspace: Workspace, patch: WorkspacePatch): Workspace {
}
