const solution = require("./solution");

// The replies to one player's messages, and then the score and the question that they are at.
exports.play = (questions, messages) => {
  const quiz = new solution.Quiz(questions);
  const replies = messages.map((message) => solution.handleMessage(quiz, message));
  return [replies, quiz.points, quiz.position];
};
