# Writes the programs that brms generates for a range of formulas, each with simulated data, as
# pairs NAME.stan and NAME.json. `./dev bench conformance FOLDER` then compares them with CmdStan.
#
# usage: Rscript bench/brms_programs.R FOLDER

suppressMessages(library(brms))
folder <- commandArgs(trailingOnly = TRUE)[1]
if (is.na(folder)) stop("usage: Rscript bench/brms_programs.R FOLDER")
dir.create(folder, showWarnings = FALSE, recursive = TRUE)

set.seed(1)
n <- 60
d <- data.frame(
  x = rnorm(n), z = runif(n), w = runif(n, 0.5, 2), f = gl(3, 1, n),
  g = gl(6, 10), h = factor(sample(6, n, TRUE)), time = rep(1:10, 6),
  level = ordered(sample(4, n, TRUE)), rating = ordered(sample(5, n, TRUE)),
  choice = factor(sample(letters[1:3], n, TRUE)),
  censored = sample(c("none", "left", "right"), n, TRUE, c(3, 1, 1))
)
d <- within(d, {
  y <- 1 + x / 2 + rnorm(n)
  y2 <- y / 2 + rnorm(n)
  positive <- rgamma(n, 3, 2)
  count <- rpois(n, 2)
  trials <- count + rpois(n, 3) + 1
  success <- rbinom(n, 1, 0.4)
  share <- rbeta(n, 2, 3)
  angle <- runif(n, -3, 3)
  x_missing <- replace(x, c(3, 17, 40), NA)
  y_missing <- replace(y, c(5, 17), NA)
})
parts <- matrix(rgamma(3 * n, 2), n, dimnames = list(NULL, c("a", "b", "c")))
d$shares <- parts / rowSums(parts)
d$counts <- t(rmultinom(n, 9, c(a = 1, b = 2, c = 3)))
ring <- 1 * (abs(outer(1:6, 1:6, "-")) %% 4 == 1)
dimnames(ring) <- list(1:6, 1:6)
kinship <- diag(6) + ring / 4
line <- (abs(outer(1:n, 1:n, "-")) == 1) / 2

write_pair <- function(name, formula, ...) {
  options <- list(formula, data = d, data2 = list(ring = ring, kinship = kinship, line = line), ...)
  path <- file.path(folder, name)
  writeLines(do.call(stancode, options), paste0(path, ".stan"))
  data <- unclass(do.call(standata, options))
  # brms marks what is an array, so anything else of length 1 is a scalar.
  data <- lapply(data, \(x) if (is.null(dim(x)) && length(x) == 1) jsonlite::unbox(x) else x)
  jsonlite::write_json(data, paste0(path, ".json"), digits = NA, factor = "integer", na = "string")
}

write_pair("gaussian_correlated", y ~ x + f + (1 + x | g) + (1 | h))
write_pair("student_distributional", bf(y ~ x + (1 | p | g), sigma ~ z + (1 | p | g)), family = student())
write_pair("skew_normal_spline", y ~ s(x) + t2(z, w), family = skew_normal())
write_pair("bernoulli_horseshoe", success ~ x + z + w + f, family = bernoulli(), prior = prior(horseshoe(1)))
write_pair("binomial_monotonic", count | trials(trials) ~ mo(level) * x, family = binomial("probit"))
write_pair("poisson_truncated", count | trunc(ub = 12) ~ x + offset(log(w)), family = poisson())
write_pair("negbinomial_threaded", count ~ x + (1 + z | g), family = negbinomial(), threads = threading(2))
write_pair("gamma_weighted", positive | weights(w) ~ x + (1 | mm(g, h)), family = Gamma("log"))
write_pair("lognormal_censored", positive | cens(censored) ~ x + (1 | g), family = lognormal())
write_pair("weibull_censored", positive | cens(censored) + trunc(lb = 0.01) ~ x, family = weibull())
write_pair("beta_inflated", bf(ifelse(z < 0.2, success, share) ~ x, phi ~ w), family = zero_one_inflated_beta())
write_pair("von_mises", angle ~ x, family = von_mises())
write_pair("exgaussian", bf(y ~ x, beta ~ z), family = exgaussian())
write_pair("categorical", choice ~ x + (1 | p | g), family = categorical())
write_pair("dirichlet", shares ~ x, family = dirichlet())
write_pair("multinomial", counts | trials(9) ~ x, family = multinomial())
write_pair("mixture", bf(y ~ x, theta2 ~ z), family = mixture(gaussian(), student()))
write_pair("process_exact", y ~ gp(x, by = f) + gp(z, w, iso = FALSE, cov = "matern32"))
write_pair("process_approximate", count ~ gp(x, k = 8, c = 1.25), family = poisson())
write_pair("zero_inflated_poisson", bf(count ~ x, zi ~ z), family = zero_inflated_poisson())
write_pair("hurdle_negbinomial", count ~ x + (1 | gr(g, dist = "student")), family = hurdle_negbinomial())
write_pair("hurdle_gamma", bf(I(positive * success) ~ x, hu ~ z), family = hurdle_gamma())
write_pair("cumulative", rating ~ x + (1 | g), family = cumulative())
write_pair("cumulative_grouped", bf(rating | thres(gr = f) ~ x, disc ~ 0 + z), family = cumulative("probit"))
write_pair("adjacent_category", rating ~ z + cs(x), family = acat())
write_pair("stopping_ratio", rating ~ x, family = sratio("cloglog", threshold = "equidistant"))
write_pair("non_linear", bf(y ~ a * exp(-b * z), a ~ 1 + (1 | g), b ~ x, nl = TRUE),
  prior = prior(normal(1, 2), nlpar = a) + prior(normal(0, 1), nlpar = b, lb = 0)
)
write_pair("multivariate", bf(mvbind(y, y2) ~ x + (1 | p | g)) + set_rescor(TRUE))
write_pair("arma", y ~ x + arma(time, g, p = 2, q = 1))
write_pair("ar_covariance", y ~ x + ar(time, g, cov = TRUE))
write_pair("unstructured", y ~ x + unstr(time, g), family = student())
write_pair("spatial_car", count ~ x + car(ring, gr = g), family = poisson())
write_pair("spatial_lag", y ~ x + sar(line))
write_pair("missing_values", bf(y_missing | mi() ~ mi(x_missing)) + bf(x_missing | mi() ~ z) + set_rescor(FALSE))
write_pair("measurement_error", y | se(w, sigma = TRUE) ~ me(x, w) + me(z, w) + (1 | gr(g, cov = kinship)))
write_pair("beta_binomial_r2d2", count | trials(trials) ~ x + z + w, family = beta_binomial(),
  prior = prior(R2D2()), sample_prior = "yes"
)
write_pair("quantile", bf(y ~ x + f, quantile = 0.25), family = asym_laplace())
