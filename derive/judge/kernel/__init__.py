"""All that a proof trusts, and nothing else. docs/trust.md says what each file is trusted for."""
