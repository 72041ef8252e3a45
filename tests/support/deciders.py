from .providers import answers


class Scripted:
    """A decider that takes each decision from a list, and keeps what it was shown.

    A decision is a tuple of an operation and the names of targets, raw answers, or a function of
    the questions that gives either.
    """

    def __init__(self, *decisions, texts=()):
        self.decisions, self.texts = list(decisions), list(texts)
        self.states, self.questions, self.contexts = [], [], []

    async def choose(self, state, questions):
        self.states.append(state)
        self.questions.append(questions)
        decision = self.decisions.pop(0)
        decision = decision(questions) if callable(decision) else decision
        return answers(questions, *decision) if isinstance(decision, tuple) else decision

    async def write(self, context):
        self.contexts.append(context)
        return self.texts.pop(0)

    def offered(self, question, turn=-1):
        return self.questions[turn].get(question, {}).get("criteria", {})
