export enum Role {
  Viewer,
  Editor,
  Admin,
  Owner,
}

export interface Member {
  email: string;
  role: Role;
}

export interface InviteRequest {
  email: string;
  role?: keyof typeof Role;
}

export function requireRole(member: Member, needed: Role): void {
  if (member.role < needed) throw new Error("Forbidden");
}

export function inviteMember(inviter: Member, request: InviteRequest): Member {
  requireRole(inviter, Role.Editor);
  const role: unknown = Role[request.role ?? "Viewer"];
  if (typeof role !== "number" || typeof request.email !== "string") throw new Error("Bad request");
  requireRole(inviter, role);
  return { email: request.email, role };
}
