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

const NAMES = ["Viewer", "Editor", "Admin", "Owner"];

export function inviteMember(inviter: Member, request: InviteRequest): Member {
  const { email, role: name = "Viewer" } = request;
  const role = NAMES.slice(0, inviter.role + 1).indexOf(name);
  if (inviter.role === Role.Viewer || role < 0) throw new Error("Forbidden");
  if (typeof email !== "string" || !email.includes("@")) throw new Error("Bad address");
  return { email, role };
}
