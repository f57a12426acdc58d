"""What a policy costs over a file of cases, how well its model is calibrated, and how models
compare.
"""
