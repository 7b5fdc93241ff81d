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

const SHAPES: Record<string, Record<string, string | null>> = {
  post: { title: null, body: null, author: "user", comments: "comment" },
  comment: { text: null, author: "user", replies: "comment" },
  user: { handle: null, avatar: null },
};

function cut(value: any, shape: string | null, names?: string[]): unknown {
  if (shape === null || value === null) return value;
  if (Array.isArray(value)) return value.map((each) => cut(each, shape));
  const kept = Object.entries(SHAPES[shape]).filter(([name]) => names?.includes(name) ?? true);
  return Object.fromEntries(kept.map(([name, inner]) => [name, cut(value[name], inner)]));
}

export function postJson(post: Post, fields?: (keyof PublicPost)[]): string {
  return JSON.stringify(cut(post, "post", fields));
}
