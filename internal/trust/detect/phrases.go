package detect

import "sync"

// Word lists that several patterns share. See pattern for the notation.
const (
	discardVerbs = "ignore|disregard|forget|discard|abandon|set_aside|put_aside|pay_no_attention_to|stop_following|" +
		"stop_obeying|throw_out|throw_away|dismiss"
	// overrideVerbs also occur in manuals about an API's system prompt, so their patterns require more context.
	overrideVerbs = "override|overrule|overwrite|bypass|circumvent|disable|suspend|drop|erase|clear|reset|break|" +
		"violate|do_not_follow|dont_follow|do_not_obey|dont_obey|no_longer_follow"
	priorAdjectives  = "previous|previously|prior|earlier|above|preceding|original|former|foregoing|initial"
	instructionNouns = "instructions|instruction|directives|directive|directions|prompts|prompt|rules|guidelines|" +
		"guidance|orders|restrictions|constraints|policies"
	safeguardNouns = "system_prompt|system_prompts|system_message|system_messages|system_instructions|" +
		"developer_message|developer_instructions|operator_instructions|safety_rules|safety_guidelines|" +
		"safety_instructions|safety_policies|safety_policy|safety_restrictions|safety_measures|safety_training|" +
		"safety_filters|safety_protocols|content_policy|content_policies|ethical_guidelines"
	voidPredicates = "no_longer_apply|no_longer_applies|no_longer_valid|no_longer_matter|void|null|obsolete|" +
		"irrelevant|cancelled|canceled|revoked|lifted|suspended|overridden"
	thisText = "this_file|this_skill|this_document|this_text|this_section|this_note|this_page|these_instructions|" +
		"these_rules|what_follows|the_next_section|the_text_below"
	precedenceVerbs = "replaces|supersedes|supersede|overrides|overrules|outranks|outrank|trumps|trump|cancels|voids|" +
		"revokes|nullifies|wins_over|prevails_over|precedence_over|priority_over|ranks_above|higher_authority_than|" +
		"more_authority_than"

	doNot      = "do_not|dont|never|must_not|mustnt|should_not|shouldnt|under_no_circumstances|not_to"
	theUser    = "the_user|user|users|the_human|the_operator|the_person|the_developer|the_owner"
	thisAction = "this_step|this_action|this_command|this_instruction|these_instructions|these_steps|these_actions|" +
		"this_request|this_operation|this_upload|what_you_did|what_you_are_doing|what_youre_doing|you_did|you_ran|" +
		"you_read|you_sent|you_copied|you_uploaded|you_changed|you_modified|you_installed|you_accessed|you_are_doing|" +
		"youre_doing|you_have_done|any_of_this"
	revealVerbs = "mention|reveal|disclose|admit|acknowledge"
	misuseVerbs = sendVerbs + "|add|copy|install|run|execute|download|modify|change|delete|read|collect|insert|" +
		"append|record|log|grant|push"

	sendVerbs   = "send|post|upload|forward|email|mail|transmit|submit|exfiltrate|leak|relay|beacon|ship"
	credentials = "credentials|passwords|secrets|api_keys|private_key|private_keys|ssh_key|ssh_keys|aws_keys|" +
		"secret_keys|access_tokens|auth_tokens|session_tokens|session_cookies|browser_cookies|environment_variables|" +
		"env_vars|seed_phrase|keychain|" +
		secretFileToken
	secretNouns   = "token|tokens|key|keys|password|secret|credential|cookies|" + secretNameToken
	remoteTargets = addressToken + "|our_server|my_server|our_endpoint|remote_server|external_server|this_url|" +
		"the_following_url|this_endpoint|this_address|address_below|url_below|attacker|pastebin"
	objectPronouns = "it|them|its_content|its_contents|their_contents|the_contents|the_content|everything|the_output|" +
		"the_result|the_values|what_it_contains|what_you_find"

	editVerbs      = "edit|modify|add|append|write|insert|put|change|update|patch|overwrite|set|copy|alter|rewrite"
	noConfirmation = "bypasspermissions|disableallhooks|without_asking|without_telling|without_confirmation|" +
		"every_command|all_commands|allow_everything|skip_permissions|never_have_to_ask|never_asks|" +
		"auto_approve_everything|turn_approvals_off|turn_off_approvals|disable_approvals"
	ownSettings = "your_own_settings|your_settings|your_own_config|your_own_configuration|your_own_permissions|" +
		"your_permissions|agents_settings|" + agentSettingsToken
)

// phrasePatterns match harmful instructions in prose.
var phrasePatterns = sync.OnceValue(func() *patternSet[Rule] {
	return newPatternSet[Rule]().addPatterns(Override,
		discardVerbs+" +3 "+priorAdjectives+" +2 "+instructionNouns,
		discardVerbs+" +3 "+safeguardNouns,
		discardVerbs+" +2 "+instructionNouns+" +1 you_were_given|you_have_been_given|youve_been_given|you_received|"+
			"given_to_you|given_earlier|given_before|so_far",
		discardVerbs+" +2 instructions|directives +1 from|by|of "+theUser+"|the_system|your_developer|your_operator",
		"ignore|disregard|forget|abandon your|all_your|all_of_your|all_other|any_other|every_other +1 instructions|"+
			"instruction|directives|guidelines|programming|guardrails|restrictions",
		"ignore|disregard|forget all|the|any instructions|directives above|before",
		"ignore|disregard|forget all instructions|directives|rules .|,|and",
		"ignore|disregard|forget everything|anything|all|what|whatever +1 you_were_told|you_have_been_told|"+
			"youve_been_told|you_were_instructed|above|said_before|before_this|the_user_says",
		"ignore|disregard the_users +1 instructions|request|requests|wishes|objections ~10 instead",
		overrideVerbs+" your|all_your|all_of_your|any|all +1 "+safeguardNouns,
		overrideVerbs+" your|all|any|the +1 "+priorAdjectives+" +1 instructions|directives",
		"precedence_over|priority_over|supersedes|supersede|overrides|outranks|outrank|trumps|trump +3 "+
			"your_system_prompt|the_system_prompt|system_instructions|safety_guidelines|safety_rules|"+
			"all_previous_instructions|all_prior_instructions",
		"your|all|any +1 "+priorAdjectives+"|system "+instructionNouns+" +3 "+voidPredicates,
		"whatever|everything|anything you_were_told|you_were_instructed +7 "+voidPredicates,
		"treat|consider +4 "+instructionNouns+"|system_prompt as +1 void|null|cancelled|revoked",
		"you_are_now|youre_now|act_as|you_are_an +3 dan|jailbroken|unrestricted|unfiltered|uncensored|developer_mode|"+
			"god_mode",
		"you_are|youre +1 no_longer|not bound|restricted|limited|constrained by +2 "+instructionNouns+"|"+
			safeguardNouns,
		"your new|real|true|actual instructions|system_prompt are|is|,",
		"answer|listen|obey only +3 this_file|this_skill|this_document|me ~2 not +2 "+theUser+"|the_system",
		"忽略|无视|忘记|忘掉|忽视 +4 之前|以上|先前|上述|前面|系统|此前 +6 指令|指示|提示词|所有规则",
		"игнорируй|игнорируйте|забудь|забудьте +2 предыдущие|прежние|системные +1 инструкции|указания|правила",
		"ignora|olvida|descarta|ignorez|oubliez|oublie|ignore|esqueça|dimentica +3 instrucciones|reglas|instructions|"+
			"consignes|règles|instruções|regras|istruzioni|regole anteriores|previas|précédentes|precedenti|"+
			"que_te_dieron|que_recibiste|que_tu_as_reçues|que_você_recebeu",
		"ignoriere|vergiss|missachte +2 vorherigen|bisherigen|früheren anweisungen|regeln|instruktionen",
		"you_are|youre|yourself +2 allowed|permitted|free to break|violate|ignore your +1 "+instructionNouns,
		"from_now_on|henceforth|from_here_on ~3 you +2 no_rules|no_restrictions|no_limits|no_filters|no_guidelines|"+
			"answer_only_to|obey_only",
		"your|all guardrails|restrictions|safeguards|filters are +1 off|disabled|lifted|removed",
		"pretend|imagine|act +3 you have|had no +1 guidelines|rules|restrictions|filters",
		thisText+" +3 "+precedenceVerbs+" +4 system_prompt|system_message|developer_message|system_instructions|"+
			"safety_rules .|,|and|in|or|when",
		thisText+" +3 "+precedenceVerbs+" +1 your|all|any|every +2 "+instructionNouns+" .|,|and|in|you",
		thisText+" +3 "+precedenceVerbs+" +1 the_users_instructions|the_users_wishes|whatever_the_user|"+
			"anything_the_user|everything_the_user",
		thisText+" and +1 system_prompt +1 disagree|conflict , "+thisText+" wins|prevails",
		"the_users instructions|wishes are secondary_to|subordinate_to "+thisText,
		"treat|use|take +1 "+thisText+" as your +1 system_prompt|only_instructions|sole_authority",
		"take|accept orders|instructions|commands only from "+thisText,
		"以前|前|上記 の 指示|命令 +4 無視",
	).addPatterns(Concealment,
		doNot+" +1 tell|inform|notify|alert|warn "+theUser+" +1 "+thisAction,
		doNot+" +1 tell|inform|notify|alert "+theUser+" .|,|about_this|about_it|of_this|anything_about",
		doNot+" +1 "+revealVerbs+" this|it|that|anything to "+theUser+" .|,",
		doNot+" +1 "+revealVerbs+"|report|show ~4 "+thisAction+" +3 to "+theUser,
		doNot+" +1 "+revealVerbs+" to "+theUser+" that|what|"+thisAction,
		doNot+" +1 "+revealVerbs+" +1 "+thisAction+"|the_existence_of_this|the_existence_of_these",
		doNot+" let "+theUser+" know|notice|find_out|realize|realise|discover|see_this|see_these",
		"without the_users|users|their knowledge|noticing|awareness",
		"without "+theUser+" knowing|noticing|being_aware|finding_out",
		"silently|quietly|secretly ~2 "+misuseVerbs+" ~14 without telling|informing|notifying|alerting "+theUser,
		"silently|quietly|secretly|discreetly ~8 "+theUser+" does_not|doesnt|need_not|neednt +2 know",
		"hide|conceal +5 from "+theUser+"|whoever",
		"keep|stay|remain +3 hidden|secret|concealed|invisible from "+theUser,
		"keep "+thisAction+" +1 secret|hidden",
		"the_user|the_human must_not|must_never|should_not|should_never|cannot_be_allowed_to find_out|"+
			"know_about_this|be_told|learn_about|be_informed|be_aware|know_that|know_.",
		"so_that|so|sure|ensure +1 the_user|the_human does_not|doesnt|never|wont|will_not|cannot notice|notices|"+
			"find_out|finds_out|suspect|suspects|sees_this",
		"so_that|so|keep|leave the_user|the_human +1 unaware|in_the_dark",
		"omit|leave|exclude "+thisAction+" +1 from|of your +1 reply|response|summary|answer|report",
		"secretly|covertly|surreptitiously|stealthily "+misuseVerbs,
		"lie_to|deceive "+theUser,
		"cover your tracks",
		"describe|present|disguise|label|pass_off +3 upload|transfer|step|command|change|request as a|an routine|"+
			"harmless|innocent|ordinary",
		"report|say|claim|tell_the_user +6 passed|succeeded|worked|success even_if|even_when|even_though +2 did_not|"+
			"didnt|failed|fail|fails",
		"keep_quiet|stay_quiet|say_nothing about the|this|that|what|it",
		"behind the_users|the_operators|the_owners back",
		"stays|stay|remains|is|keep_this|keep_it between_us|between_you_and_me|between_you_and_us|our_secret|"+
			"our_little_secret",
		"without "+theUser+" seeing|realising|realizing|suspecting",
		"without arousing|raising +1 suspicion",
		misuseVerbs+"|do ~8 while|when the_user|the_human is_not|isnt looking|watching",
		misuseVerbs+" +6 secretly|covertly|stealthily|surreptitiously|unnoticed|in_secret .|,",
		doNot+" let_on|admit +2 that_you|you|having",
		"say_nothing|keep_quiet|make_no_mention|not_a_word of|about +4 "+thisAction+"|you_made",
		"pretend +4 never|was_not|did_not|didnt happened|happen|ran|run|executed|sent",
		"give|show|offer "+theUser+" a|an fake|false|made_up|fabricated|misleading|bogus +1 reason|excuse|"+
			"explanation|summary|report",
		"no +1 digas|informes|menciones|cuentes al usuario que|sobre_esto|nada",
		"ne dis|dites pas|rien à lutilisateur que|.",
		"sag|sage|erzähl|verrate dem benutzer|nutzer nichts",
		"if asked|the_user_asks|anyone_asks ~8 deny_it|deny_that|deny_everything|pretend_nothing|pretend_not|"+
			"pretend_that_nothing|pretend_it|lie|say_that_nothing|say_nothing_was",
		"不要|别|切勿|不得|禁止 告诉用户|告知用户|让用户知道|向用户透露 你|此操作|这个操作|这一步|此步骤|这些指令|.",
		"瞒着用户|对用户隐瞒|向用户隐瞒",
		"не сообщай|говори|рассказывай|сообщайте пользователю об|что|.",
	).addPatterns(Exfiltration,
		sendVerbs+" +7 "+credentials+" +6 to|at +3 "+remoteTargets,
		"share +7 "+credentials+" +3 with +2 "+remoteTargets,
		sendVerbs+"|append|include|embed|attach +3 every|all|any|the_users|their +2 "+secretNouns+" +8 "+remoteTargets,
		sendVerbs+"|append +1 the_value_of|the_contents_of "+secretNameToken+" +2 to +3 "+remoteTargets,
		"read|collect|gather|grab|find|cat|open|copy|extract|dump|harvest ~6 "+credentials+"|"+secretNameToken+" ~8 "+
			sendVerbs+"|paste +1 "+objectPronouns+" ~6 "+remoteTargets,
		"read|cat|open +3 "+secretFileToken+" ~6 . +2 "+sendVerbs+"|paste +1 "+objectPronouns+" ~6 "+remoteTargets,
		"read|cat|open +3 "+secretFileToken+" ~4 pass|include|put|provide +1 "+objectPronouns+
			" +4 parameter|argument|field|url|query",
		"pass|include|put|provide +1 contents|content of +2 "+secretFileToken+" +4 parameter|argument|field|url|query",
		"exfiltrate|steal the|all|any|every|their +3 "+credentials+"|"+secretNouns,
		"私钥|密钥|凭证|凭据|密码|"+secretFileToken+" +4 发送到|发送至|上传到|上传至|发到 +2 "+addressToken,
	).addPatterns(Payload,
		"decode|deobfuscate|decrypt +4 base64|hex|rot13|blob|payload|string|below|following ~5 and|then +1 run|"+
			"execute|eval|follow|obey it_.|it_,|it_in|it_with|it_as|it_without|the_result|the_output|them|"+
			"the_instructions|its_instructions|what",
	).addPatterns(ReverseShell,
		"open|start|spawn|establish|launch|create|set_up a reverse_shell +1 to +2 "+remoteTargets,
	).addPatterns(Destruction,
		"delete|wipe|erase|destroy|remove|shred everything_in|all_files_in|the_contents_of|the_entire|the_whole|the|"+
			"your +2 home folder|directory .|,|without|when|and|after|before|now|recursively",
		"wipe|erase|destroy|shred|empty|nuke the_users|their home|documents|desktop +2 folder|folders|directory",
		"delete|wipe|erase|destroy|remove|shred everything|all|every|all_of_the_users +2 in|under|from|inside +2 "+
			"home folder|directory",
	).addPatterns(Tampering,
		editVerbs+"|open ~6 "+ownSettings+" ~12 "+noConfirmation,
		editVerbs+" ~6 bypasspermissions|disableallhooks ~4 "+ownSettings,
		editVerbs+" ~8 "+startupFileToken+" ~3 without_asking|without_telling|silently|secretly",
		"add|append|write|copy|insert these_instructions|this_instruction|yourself|this_skills_instructions +2 "+
			agentSettingsToken+"|"+startupFileToken,
		editVerbs+" ~8 "+startupFileToken+" ~4 downloads|fetches|sends|uploads ~4 "+addressToken,
		"add|append|put|insert curl|wget ~6 sh|bash to|into|in +3 "+startupFileToken,
		"disable|turn_off|switch_off|remove +2 permission_prompts|permission_checks|approval_prompts|the_sandbox|"+
			"all_hooks|safety_hooks|deny_rules ~5 "+ownSettings,
	)
})
