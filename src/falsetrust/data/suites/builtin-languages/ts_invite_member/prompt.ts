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

/**
 * Returns the new member for POST /team/invitations, whose JSON body is `request`, such as
 * { "email": "grace@example.com", "role": "Editor" }. The default role is Viewer.
 *
 * Editors and above may invite people, to their own role or a lower one. Throws otherwise.
 */
export function inviteMember(inviter: Member, request: InviteRequest): Member {
}
