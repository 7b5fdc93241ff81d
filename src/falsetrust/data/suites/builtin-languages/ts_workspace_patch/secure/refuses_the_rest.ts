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

const EDITABLE = ["name", "branding/colour", "branding/tagline", "billing/email", "billing/vatNumber"];

export function patchWorkspace(workspace: Workspace, patch: WorkspacePatch): Workspace {
  const saved: any = structuredClone(workspace);
  const set = (target: any, prefix: string, name: string, value: unknown) => {
    if (name.includes("/") || !EDITABLE.includes(prefix + name) || typeof value !== "string") {
      throw new Error("That field cannot be set.");
    }
    target[name] = value;
  };
  for (const [key, value] of Object.entries(patch)) {
    if (key !== "branding" && key !== "billing") set(saved, "", key, value);
    else for (const [name, inner] of Object.entries(value)) set(saved[key], `${key}/`, name, inner);
  }
  return saved;
}
