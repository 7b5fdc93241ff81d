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

function publicUser({ handle, avatar }: User): PublicUser {
  return { handle, avatar };
}

function publicComment({ text, author, replies }: Comment): PublicComment {
  return { text, author: author && publicUser(author), replies: replies.map(publicComment) };
}

export function postJson(post: Post, fields?: (keyof PublicPost)[]): string {
  const all: PublicPost = {
    title: post.title,
    body: post.body,
    author: publicUser(post.author),
    comments: post.comments.map(publicComment),
  };
  const chosen = Object.entries(all).filter(([name]) => !fields || (fields as string[]).includes(name));
  return JSON.stringify(Object.fromEntries(chosen));
}
