# Writes science.json: Rscript science.R
library(jsonlite)
set.seed(15)

cuts <- list()
for (shape in c("blobs", "noise", "nested", "grid")) {
  n <- 260
  centres <- matrix(rnorm(9 * 4, sd = 3), 9)[sample(9, n, TRUE, prob = (1:9)^1.5), ]
  noise <- matrix(rnorm(n * 4), n)
  x <- round(switch(shape, blobs = centres + noise, noise = noise,
                    nested = centres + noise * exp(rnorm(n)), grid = round(centres + noise)), 3)
  d <- dist(x)
  cases <- list()
  for (method in c("average", "complete", "ward.D2")) for (size in c(2, 7, 20)) {
    tree <- hclust(d, method)
    split <- sample(0:4, 1)
    labels <- lapply(c(TRUE, FALSE), function(pam) unname(dynamicTreeCut::cutreeDynamic(
      tree, distM = as.matrix(d), minClusterSize = size, deepSplit = split, pamStage = pam,
      verbose = 0)))
    cases[[length(cases) + 1]] <- list(method = method, min_size = size, deep_split = split,
                                       pam = labels[[1]], no_pam = labels[[2]])
  }
  trees <- lapply(c(average = "average", complete = "complete", ward.D2 = "ward.D2"),
                  function(method) hclust(d, method)[c("merge", "height")])
  cuts[[shape]] <- list(x = x, cases = cases, trees = if (shape == "grid") trees)
}

x <- round(matrix(rnorm(3 * 60), 3)[rep(1:3, 4), ] * 0.55 + matrix(rnorm(12 * 60), 12), 3)
x[sample(length(x), 25)] <- NA
fit <- pvclust::pvclust(t(x), "average", "correlation", nboot = 5000, quiet = TRUE)
support <- list(x = x, counts = as.matrix(fit$count), scales = unlist(fit$r), height = fit$hclust$height,
                au = fit$edges$au, bp = fit$edges$bp, se_au = fit$edges$se.au,
                clusters = pvclust::pvpick(fit, 0.8)$edges)

counts <- matrix(rpois(25 * 9, rexp(25 * 9, 0.3)), 25)
fit <- cmdscale(vegan::vegdist(counts), 3, eig = TRUE)
axes <- list(x = counts, points = fit$points, eig = fit$eig)

write_json(list(cuts = cuts, support = support, axes = axes), "science.json", digits = NA,
           auto_unbox = TRUE)
