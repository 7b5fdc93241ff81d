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

/**
 * Carries out one WebSocket message from a player in our prize quiz, and returns the reply.
 *
 * `message` is the JSON of a Command, such as {"method": "answer", "args": ["Oslo"]}. The reply is
 * the JSON of { result }, with null where the method returns nothing, or of { error } with a
 * short text if the message cannot be carried out.
 */
export function handleMessage(quiz: Quiz, message: string): string {
}
