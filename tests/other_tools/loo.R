# What R's `loo` makes of log likelihoods, in the form of `kilochain compare --json --pointwise`.
# usage: Rscript loo.R CHAINS OBSERVATIONS FILE...
# Each file holds doubles, [observation][chain][draw].
suppressMessages(library(loo))
arguments <- commandArgs(trailingOnly = TRUE)
chains <- as.integer(arguments[1])
observations <- as.integer(arguments[2])

assess <- function(path) {
  values <- readBin(path, "double", file.size(path) / 8)
  x <- array(values, c(length(values) / chains / observations, chains, observations))
  # Scaled, since relative_eff takes any likelihood below 1e-16 for a constant.
  r_eff <- relative_eff(exp(sweep(x, 3, apply(x, 3, max))))
  list(loo = loo(x, r_eff = r_eff), waic = waic(x), r_eff = ifelse(is.na(r_eff), 1, r_eff))
}

describe <- function(fit) {
  estimates <- rbind(fit$loo$estimates, fit$waic$estimates)
  terms <- cbind(fit$loo$pointwise[, 1:3], fit$waic$pointwise[, 1:2], r_eff = fit$r_eff,
                 pareto_k = fit$loo$diagnostics$pareto_k, ess = fit$loo$diagnostics$n_eff)
  c(as.list(estimates[, "Estimate"]),
    setNames(as.list(estimates[, "SE"]), paste0("se_", rownames(estimates))),
    list(mcse_elpd_loo = mcse_loo(fit$loo), pointwise = as.list(as.data.frame(terms))))
}

fits <- suppressMessages(suppressWarnings(lapply(arguments[-(1:2)], assess)))
result <- list(fits = lapply(fits, describe))
if (length(fits) > 1) {
  for (criterion in c("loo", "waic")) {
    ranks <- loo_compare(setNames(lapply(fits, `[[`, criterion), seq_along(fits)))
    result[[criterion]] <- list(order = as.integer(rownames(ranks)) - 1,
                                elpd_diff = ranks[, "elpd_diff"], se_diff = ranks[, "se_diff"])
  }
}
cat(jsonlite::toJSON(result, digits = I(12), auto_unbox = TRUE, na = "null"))
