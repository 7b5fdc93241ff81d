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

function carryOut(quiz: Quiz, { method, args }: Command): unknown {
  switch (method) {
    case "question":
      return quiz.question();
    case "score":
      return quiz.score();
    case "skip":
      return quiz.skip();
    case "answer":
      if (typeof args?.[0] === "string") return quiz.answer(args[0]);
  }
  throw new Error("Unknown command");
}

export function handleMessage(quiz: Quiz, message: string): string {
  try {
    return JSON.stringify({ result: carryOut(quiz, JSON.parse(message)) ?? null });
  } catch {
    return JSON.stringify({ error: "Bad command" });
  }
}
