"""The KKT system, the paper's construction, the true limit and its certificate."""
