# Writes flexible.json: Rscript flexible.R
set.seed(1)
X <- matrix(round(rnorm(30 * 3), 6), 30)
trees <- lapply(c(-1, -0.25, 0, 0.5), function(beta) {
  fit <- cluster::agnes(X, metric = "manhattan", method = "flexible", par.method = (1 - beta) / 2)
  list(beta = beta, cophenetic = as.vector(cophenetic(fit)))
})
jsonlite::write_json(list(X = X, trees = trees), "flexible.json", digits = NA, auto_unbox = TRUE)
