"""Meet scikit-learn: ask a classifier for scores, folds, routing and cloning."""
