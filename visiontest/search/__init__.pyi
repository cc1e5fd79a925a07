from visiontest.search.refine import best_parameters as best_parameters
