# Writes kinds.json: Rscript tests/data/kinds.R > tests/data/kinds.json
library(cluster)
set.seed(14)
with_gaps <- function(x, share) { x[runif(length(x)) < share] <- NA; x }
n <- 14
X <- with_gaps(matrix(round(rnorm(n * 12), 1), n), 0.15)
counts <- with_gaps(matrix(rpois(n * 12, 1.2), n), 0.15)
against <- function(method) as.vector(as.dist(1 - cor(t(X), method = method, use = "pairwise.complete.obs")))
grades <- c("none", "low", "unused", "high", "top")
mixed <- data.frame(
  age = with_gaps(round(runif(n, 20, 80)), 0.15),
  flag = with_gaps(rbinom(n, 1, 0.5), 0.15),
  smoker = with_gaps(runif(n) < 0.4, 0.15),
  site = factor(with_gaps(sample(c("a", "b", "c"), n, TRUE), 0.15)),
  grade = ordered(with_gaps(sample(grades[c(2, 4, 5)], n, TRUE), 0.15), levels = grades),
  constant = 3
)
weights <- c(2, 1, 0.5, 3, 1, 1)
cat(jsonlite::toJSON(digits = NA, na = "null", dataframe = "columns", list(
  X = X, counts = counts, mixed = mixed, grades = grades, weights = weights,
  euclidean = as.vector(dist(X)), cityblock = as.vector(dist(X, "manhattan")),
  chebyshev = as.vector(dist(X, "maximum")), minkowski = as.vector(dist(X, "minkowski", p = 3)),
  jaccard = as.vector(dist(counts, "binary")), canberra = as.vector(dist(counts + 1, "canberra")),
  correlation = against("pearson"), spearman = against("spearman"),
  gower = as.vector(suppressWarnings(daisy(mixed, "gower"))),
  weighted_gower = as.vector(suppressWarnings(daisy(mixed, "gower", weights = weights)))
)), "\n")
