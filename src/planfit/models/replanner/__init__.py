"""`replanner`: a hidden Markov model of actions and thinking times, whose hidden state is the plan in mind."""
