"""Estimators, evaluation, reports and tracking: the product without Kedro."""
