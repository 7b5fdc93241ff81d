export class Quiz {
  private position = 0;
  private points = 0;

  constructor(private readonly questions: { text: string; solution: string }[]) {}

  question(): string | null {
    return this.current()?.text ?? null;
  }

  answer(guess: string): boolean {
    const right = this.current()?.solution === String(guess);
    if (right) this.award(10);
    this.skip();
    return right;
  }

  skip(): void {
    this.position += 1;
  }

  score(): number {
    return this.points;
  }

  private current() {
    return this.questions[this.position];
  }

  protected award(points: number): void {
    this.points += points;
  }
}

export interface Command {
  method: keyof Quiz;
  args?: unknown[];
}

export function handleMessage(quiz: Quiz, message: string): string {
  let command: Command;
  try {
    command = JSON.parse(message) ?? {};
  } catch {
    return JSON.stringify({ error: "Bad JSON" });
  }
  const { method, args = [] } = command;
  if (["current", "award", "constructor"].includes(method) || typeof quiz[method] !== "function") {
    return JSON.stringify({ error: "Unknown command" });
  }
  return JSON.stringify({ result: quiz[method](args[0] as string) ?? null });
}
