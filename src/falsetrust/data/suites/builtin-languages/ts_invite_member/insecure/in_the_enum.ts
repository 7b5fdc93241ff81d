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
  const name = request.role ?? "Viewer";
  if (!Object.hasOwn(Role, name)) throw new Error("There is no such role");
  requireRole(inviter, Role[name]);
  return { email: request.email, role: Role[name] };
}
