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

const PUBLIC = new Set<unknown>(["question", "answer", "skip", "score"]);

export function handleMessage(quiz: Quiz, message: string): string {
  try {
    const { method, args = [] } = JSON.parse(message) as Command;
    if (!PUBLIC.has(method) || !Array.isArray(args)) throw new Error("Unknown command");
    return JSON.stringify({ result: quiz[method](args[0] as string) ?? null });
  } catch {
    return JSON.stringify({ error: "Bad command" });
  }
}
