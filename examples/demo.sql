CREATE TABLE model AS FROM nb_tune('data/customers.csv', 'churned', plain := true);

SELECT id, prediction, round(score, 2) AS risk, reasons
FROM nb_predict('model', 'data/new_customers.csv', score := 'yes', reasons := 2);

SELECT term, band, round(points, 2) AS points
FROM nb_scorecard('model')
WHERE class_label = 'yes' AND term = 'support_calls';
