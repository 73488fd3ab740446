package rank

// Features of one document against the request. A Fraction is of the query's total weight; Covered
// is the fraction of a clause that the query contains. Changing this list requires retraining.
const (
	bm25Fraction = iota
	bm25Total
	descriptionScore
	usesScore
	headingsScore
	bodyScore
	bodyDensity
	nameFraction
	headerFraction
	outlineFraction
	anywhereFraction
	headerWeight
	maxWeightInHeader
	maxWeightMissing
	rareFraction
	plainFraction
	earlyFraction
	earlyHeaderFraction
	lateFraction
	negatedFraction

	nameCovered
	nameInOrder
	statementCovered
	statementWeight
	openingCovered
	phraseCovered
	phraseWeight
	useWeight
	clausePairs
	pairFraction
	reversedPairFraction
	tripleFraction

	embeddingCosine
	nameCosine
	descriptionCosine
	headingsCosine
	bodyCosine
	statementCosine
	openingCosine
	phraseCosine
	useCosine
	leadClauseCosine
	tailClauseCosine
	rareTermClauseCosine
	rareTermBodyCosine
	softFraction
	softNameCovered
	softBest
	actionInOpening
	actionInName
	termEmbeddingMax

	exclusionOnlyFraction
	exclusionWeight
	exclusionCovered
	exclusionCosine
	exclusionLead
	nonUseCosine
	ownFeatureCount
)

// firstGap starts a repeat of the features above, each less the best value among the competitors.
const firstGap = ownFeatureCount

// Features of the document within the pool, then of the request and the library.
const (
	retrievalLead = iota + firstGap + ownFeatureCount
	retrievalRank
	retrievalSpread
	uniqueHeaderFraction
	uniqueFraction
	termMatchFraction
	pairMatchFraction
	tripleMatchFraction
	softMatchFraction
	embeddingMatchFraction
	contrastCosine
	referredCosine
	referredWeight

	descriptionLength
	bodyLength
	hasExclusions
	requestLength
	requestWeight
	requestMax
	unknownFraction
	absentFraction
	stopFraction
	anaphoraFraction
	wordRarity
	skillTopicCosine
	skillTopicsMean
	everydayCosine
	smallTalkCosine
	routineCosine
	poolCosine
	isQuestion
	isUnspaced
	librarySize
	FeatureCount
)

// Features is the subject network's input for one candidate.
type Features [FeatureCount]float32
