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
  const role = Role[request.role ?? "Viewer"];
  requireRole(inviter, role);
  return { email: request.email, role };
}
