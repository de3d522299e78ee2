version: 2

macros:
  - name: train
    description: >
      Counts a relation into a model table. Also takes features, exclude, kinds, alpha, prior_alpha, priors,
      var_smoothing, ngrams, token_pattern, bins, weight, by and settings, as docs/python.md describes them.
    arguments:
      - {name: source, type: relation, description: The labelled rows.}
      - {name: label, type: string, description: The column to predict.}
      - {name: batch, type: "optional[string]", description: "A column to count separately by, returned as `batch`. Use it as an incremental model's unique_key."}
      - {name: where, type: "optional[string]", description: A SQL condition that picks the rows to count.}

  - name: predict
    description: Each input row with prediction and probability. Also takes keep, prefix, priors, costs, threshold and positive.
    arguments: &scoring
      - &model {name: model, type: relation, description: A model table.}
      - &source {name: source, type: relation, description: Rows with the model's feature columns.}

  - name: predict_proba
    description: A row for each input row and class, with class_label and probability. Also takes keep, prefix and priors.
    arguments: *scoring

  - name: explain
    description: A row for each input row and term, with its contribution to the log odds. Also takes top, keep, prefix and priors.
    arguments: *scoring

  - name: evaluate
    description: One row of metrics on labelled rows. Also takes priors, costs, threshold and positive.
    arguments:
      - *model
      - *source
      - {name: per_class, type: bool, description: Give a row for each class instead.}

  - name: confusion_matrix
    description: The number of rows for each actual and predicted class. Also takes priors, costs, threshold and positive.
    arguments: *scoring

  - name: roc_curve
    description: False and true positive rates at each threshold. Also takes positive and priors.
    arguments: *scoring

  - name: calibration_curve
    description: Mean probability against observed rate. Also takes bins, positive and priors.
    arguments: *scoring

  - name: check
    description: For each feature, the share of missing and of unseen values, and the drift from the training rows.
    arguments: *scoring

  - name: test_check
    description: The generic test nbsql.check, which fails for each feature that passes a limit.
    arguments:
      - {name: model, type: relation, description: "The rows under test, which dbt supplies."}
      - {name: against, type: relation, description: A model table.}
      - {name: max_missing, type: float, description: Largest share of missing values.}
      - {name: max_unseen, type: float, description: Largest share of unseen values.}
      - {name: max_drift, type: float, description: "Largest drift, from 0 to 1."}

  - name: update_model
    description: The model with these rows added to its counts.
    arguments: &recounting
      - *model
      - {name: source, type: relation, description: Labelled rows.}
      - {name: where, type: "optional[string]", description: A SQL condition that picks the rows.}

  - name: forget
    description: The model with these rows taken out of its counts.
    arguments: *recounting

  - name: merge
    description: The sum of models that have equal settings.
    arguments:
      - {name: models, type: any, description: "Model tables, as a list or one after another."}

  - name: importance
    description: Features by their information about the class, then each class's most telling values.
    arguments:
      - *model
      - {name: top, type: int, description: Values for each class.}

  - name: tables
    description: The priors and smoothed conditional probabilities.
    arguments:
      - *model
