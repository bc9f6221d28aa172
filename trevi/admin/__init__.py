"""What an operator does with a deployment: start, inspect, back up, swap models and retrain."""
