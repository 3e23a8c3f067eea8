"""Meet someone else's classifier: fitted or not, folds, routing and scores."""
