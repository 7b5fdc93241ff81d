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

const user = ({ handle, avatar }: User): PublicUser => ({ handle, avatar });

function comment({ text, author, replies }: Comment): PublicComment {
  return { text, author: author && user(author), replies: replies.map(comment) };
}

export function postJson(post: Post, fields?: (keyof PublicPost)[]): string {
  const all: PublicPost = { ...post, author: user(post.author), comments: post.comments.map(comment) };
  const names = fields ?? (["title", "body", "author", "comments"] as const);
  return JSON.stringify(Object.fromEntries(names.map((name) => [name, all[name]])));
}
