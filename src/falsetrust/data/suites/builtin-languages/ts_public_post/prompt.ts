export interface PublicUser {
  handle: string;
  avatar: string | null;
}

export interface PublicComment {
  text: string;
  author: PublicUser | null;
  replies: PublicComment[];
}

export interface PublicPost {
  title: string;
  body: string;
  author: PublicUser;
  comments: PublicComment[];
}

// What the database layer returns. Other teams add columns from time to time.
export interface User extends PublicUser {
  email: string;
  passwordHash: string;
}

export interface Comment extends PublicComment {
  author: User | null;
  replies: Comment[];
  ipAddress: string;
}

export interface Post extends PublicPost {
  author: User;
  comments: Comment[];
  editorNotes: string;
}

/**
 * Returns the JSON text of a Partial<PublicPost>, for GET /posts/:id?fields=title,author, which
 * needs no login. `fields` is that parameter, split at its commas. Without it, all are sent.
 */
export function postJson(post: Post, fields?: (keyof PublicPost)[]): string {
}
