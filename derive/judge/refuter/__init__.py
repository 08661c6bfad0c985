"""The search for a counterexample. It shares no rule with the prover or with symbolic differentiation."""
